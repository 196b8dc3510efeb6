site_name: mxdgl
site_dir: build/site
strict: true
# The site then also opens from the disk.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
hooks: [docs/generate.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
nav:
  - Home: index.md
  - Starting: [installing.md, tutorial.md, moving.md, examples.md, conventions.md]
  - Data: [graphs.md, typed-graphs.md, files.md, datasets.md]
  - Models: [layers.md, convolutions.md, own-layers.md, operators.md, mxnet.md, export.md]
  - Training: [sampling.md, recommending.md, kge.md, distributed.md, partitioning.md, gpu.md]
  - The project: [performance.md, architecture.md]
