format: jb-book
root: book/index
parts:
  - caption: The mathematics
    numbered: 1
    chapters:
      - file: book/elm
      - file: book/full-rank
      - file: book/continuity
      - file: book/bounds
  - caption: The experiments
    numbered: 1
    chapters:
      - file: book/initial-range
      - file: book/width
      - file: book/outlier
      - file: book/rbm
  - caption: Beyond the paper
    numbered: 1
    chapters:
      - file: book/monitoring
      - file: book/cures
      - file: book/your-data
      - file: book/speed
  - caption: Reference
    chapters:
      - file: book/scorecard
      - file: book/api
      - file: book/notation
      - file: book/bibliography
