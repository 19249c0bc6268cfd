format: jb-book
root: book/intro
parts:
  - caption: Basics
    chapters:
      - glob: book/basics/*
  - caption: The papers
    chapters:
      - glob: book/papers/*
  - caption: Beyond the papers
    chapters:
      - glob: book/beyond/*
  - caption: Manual
    chapters:
      - file: book/manual/running
      - file: book/manual/verdicts
      - file: book/manual/benchmark
      - file: book/manual/data
      - file: book/manual/files
      - file: book/manual/diagnosis
      - file: book/manual/signal
      - file: book/manual/teaching
      - file: book/manual/publishing
      - file: book/manual/performance
      - file: book/manual/api
      - file: book/manual/contributing
  - caption: Reference
    chapters:
      - file: book/manual/glossary
      - file: book/reference/bibliography
