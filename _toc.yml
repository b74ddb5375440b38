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
      - file: book/sensitivity
  - caption: The experiments
    numbered: 1
    chapters:
      - file: book/initial-range
      - file: book/width
      - file: book/outlier
      - file: book/rbm
  - caption: Predicting the experiments
    numbered: 1
    chapters:
      - file: book/dead-units
      - file: book/peak
      - file: book/flat-limit
  - caption: Practice
    numbered: 1
    chapters:
      - file: book/monitoring
      - file: book/cures
      - file: book/guarantee
      - file: book/uncertainty
      - file: book/your-data
      - file: book/speed
      - file: book/today
  - caption: Reference
    chapters:
      - file: book/scorecard
      - file: book/terms
      - file: book/api
      - file: book/notation
      - file: book/bibliography
      - file: book/contributing
