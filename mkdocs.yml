# `make docs` builds the site. In a strict build, a broken link or a missing name is an error.
site_name: yahtzee-env
site_dir: build/docs
use_directory_urls: false # so that the pages open from disk too
strict: true

theme:
  name: readthedocs
  highlightjs: false # it would load from another site; Pygments highlights at build time instead

extra_css: [site.css]

# The README lists the pages in the same order.
nav:
  - index.md
  - Getting started:
      - getting-started.md
      - The notebook: examples/first-evening.ipynb
      - study.md
  - Guides:
      - installing.md
      - training.md
      - agents.md
      - your-agent.md
      - comparing.md
      - hooks.md
      - recorder.md
      - other-libraries.md
      - sweeps.md
      - ray.md
      - wrappers.md
      - datasets.md
      - target.md
      - multiplayer.md
      - language-models.md
      - playing.md
      - serving.md
      - offline.md
  - Reference:
      - environment.md
      - arrays.md
      - rules.md
      - solver.md
      - settings.md
      - evaluation.md
      - formats.md
      - server.md
      - api.md
      - results.md
      - performance.md
      - CHANGELOG.md
      - SECURITY.md
      - architecture.md
      - contributing.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences

hooks: [tools/docs_site.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
