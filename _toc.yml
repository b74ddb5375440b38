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
      - file: book/misfit
  - caption: The paper's experiments
    numbered: 1
    chapters:
      - file: book/initial-range
      - file: book/width
      - file: book/outlier
      - file: book/rbm
      - file: book/crossed
      - file: book/scorecard
  - caption: Seeing it and curing it
    numbered: 1
    chapters:
      - file: book/monitoring
      - file: book/sensitivity
      - file: book/cures
      - file: book/guarantee
  - caption: Practice
    numbered: 1
    chapters:
      - file: book/your-data
      - file: book/uncertainty
      - file: book/today
      - file: book/speed
  - caption: Going deeper (optional)
    numbered: 1
    chapters:
      - file: book/dead-units
      - file: book/peak
      - file: book/flat-limit
  - caption: Reference
    chapters:
      - file: book/teaching
      - file: book/terms
      - file: book/api
      - file: book/benchmarks
      - file: book/notation
      - file: book/bibliography
      - file: book/contributing
