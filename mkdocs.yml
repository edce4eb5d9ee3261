site_name: cuefit
site_description: Exact, fast fits of Bayesian causal inference models of multisensory perception

theme:
  name: readthedocs
  highlightjs: false

markdown_extensions:
  - admonition
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            filters: ["!^_"]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: false
            show_source: false
            show_symbol_type_heading: true

hooks: [docs/reference.py]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  anchors: warn

nav:
  - index.md
  - tutorial.md
  - How to:
      - reading-data.md
      - constraints.md
      - report.md
      - figures.md
      - app.md
      - group-comparison.md
      - intervals-and-evidence.md
      - sampling.md
      - recovery.md
      - designs.md
      - saccades.md
      - cluster.md
      - own-part.md
  - Papers:
      - recipes.md
      - mohl2020.md
      - huo2023.md
  - Background:
      - models.md
      - numerics.md
      - speed.md
      - bcitoolbox.md
      - architecture.md
  - Reference:
      - python.md
      - command-line.md
      - study-toml.md
      - file-formats.md
      - results.md
