# The linters of `make test`, at its pinned versions. To run them at each commit: pre-commit install
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff and import-linter
        entry: make lint
        language: system
        types_or: [python, jupyter, toml]
        pass_filenames: false
      - id: types
        name: mypy
        entry: make types
        language: system
        types: [python]
        pass_filenames: false
      - id: lint-page
        name: ESLint and Prettier
        entry: make lint-page
        language: system
        types_or: [javascript, css]
        pass_filenames: false
