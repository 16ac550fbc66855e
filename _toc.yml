format: jb-book
root: book/index
parts:
  - caption: The paper
    chapters:
      - file: book/why-weights
        title: Why weights help (§1–3)
      - file: book/classification
        title: Classification (§4.1, §5.2)
      - file: book/regression
        title: Regression (§4.2, §5.1)
      - file: book/general-case
        title: The general case (§4.3)
      - file: book/tuning
      - file: book/three-effects
  - caption: The proofs
    chapters:
      - file: book/proof
      - file: book/thresholds
      - file: book/localisation
        title: What an infinite class adds (§4.3)
      - file: book/erm-fails
        title: Where ERM provably fails (§4.1)
      - file: book/open-questions
        title: The paper's open questions (§6)
      - file: book/beyond
  - caption: Cross-validation
    chapters:
      - file: book/cross-validation
      - file: book/choosing-v
  - caption: Real data
    chapters:
      - file: book/real-data
      - file: book/measurements
      - file: book/sources
  - caption: Conclusion
    chapters:
      - file: book/conclusion
  - caption: "The manual: how to"
    chapters:
      - file: book/start-here
        title: Start here, with the package
      - file: book/install
      - file: book/own-data
      - file: book/stacking
      - file: book/abstention
      - file: book/intervals
      - file: book/ordered-data
      - file: book/own-network
      - file: book/scaling
  - caption: Reference
    chapters:
      - file: book/teachers
        sections:
          - file: book/problem-set-1
          - file: book/problem-set-2
          - file: book/problem-set-3
          - file: book/problem-set-4
      - file: book/reference/api
      - file: book/reference/inputs
      - file: book/reference/performance
      - file: book/reference/notation
      - file: book/reference/results
      - file: book/reference/differences
      - file: book/reference/bibliography
