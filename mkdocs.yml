# The manual as a site: `make docs`. docs/site/hooks.py adds the interfaces and the files outside docs/.
site_name: rowmill
site_description: Sparse matrix products on CPUs and NVIDIA GPUs
site_dir: build/site
use_directory_urls: false
exclude_docs: /site/
not_in_nav: /source/
extra_css: [site.css]
hooks: [docs/site/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.tabs, navigation.sections, navigation.footer, content.code.copy, search.highlight]

markdown_extensions:
  - md_in_html
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # As GitHub's anchors.

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            extensions: [docs/site/examples_as_code.py]
            filters: ["!^_"]
            heading_level: 1
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home:
      - rowmill: index.md
      - install.md
      - changelog.md
  - Guide:
      - guide/first-product.md
      - guide/neighbours.md
      - guide/graphs.md
      - guide/gradients.md
      - guide/multigrid.md
      - guide/batches.md
      - guide/kernels.md
      - guide/files.md
      - guide/moving.md
  - Reference:
      - Overview: reference.md
      - Every product: [contract.md, options.md, dense.md, plans.md, process.md]
      - Python: [python.md, algebra.md]
      - The command line: [command-line.md, files.md, tables.md]
      - C++: [multiply.md, matrices.md, kernels.md, batched.md, line-solver.md, columns.md, test-helpers.md]
      - Other ways in: [c.md, java.md, mpi.md, cusparse.md]
  - Performance:
      - performance.md
      - performance-jobs.md
      - performance-solvers.md
      - performance-python.md
      - performance-mpi.md
      - performance-cusparse.md
      - performance-batched.md
      - performance-kernels.md
  - Contributing:
      - contributing.md
      - architecture.md
      - extending.md
      - testing.md
      - algorithms-cpu.md
      - algorithms-gpu.md
      - pruning.md
