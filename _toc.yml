format: jb-book
root: book/index
parts:
  - caption: First steps
    chapters:
      - file: book/start-here
      - file: book/install
  - caption: Weighted ERM
    chapters:
      - file: book/why-weights
      - file: book/proof
      - file: book/thresholds
      - file: book/classification
      - file: book/erm-fails
      - file: book/regression
      - file: book/general-case
      - file: book/beyond
      - file: book/limits
  - caption: V-fold cross-validation
    chapters:
      - file: book/cross-validation
      - file: book/choosing-v
      - file: book/tuning
  - caption: On real tables
    chapters:
      - file: book/stacking
      - file: book/real-data
  - caption: Where weighting pays most
    chapters:
      - file: book/sources
      - file: book/coefficients
  - caption: From a prediction to a decision
    chapters:
      - file: book/abstention
      - file: book/intervals
      - file: book/ordered-data
  - caption: Your own work
    chapters:
      - file: book/own-data
      - file: book/own-network
      - file: book/scaling
  - caption: Reference
    chapters:
      - file: book/reference/api
      - file: book/reference/inputs
      - file: book/reference/performance
      - file: book/reference/notation
      - file: book/reference/results
      - file: book/reference/differences
      - file: book/reference/bibliography
