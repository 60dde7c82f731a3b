# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# scripts/build_site copies this beside the pages that it collects.
site_name: Sporos
docs_dir: pages
site_dir: html
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs, toc.integrate]
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

# The pages that show source files.
not_in_nav: |
  /LICENSE.md
  /bindings/
  /examples/
  /include/

nav:
  - Home: README.md
  - Guide:
      - docs/install.md
      - docs/guide/scatter.md
      - docs/guide/energy.md
      - docs/guide/potential.md
      - docs/guide/residual.md
      - docs/guide/run.md
      - docs/guide/images.md
      - docs/guide/softmax.md
      - docs/guide/expressions.md
      - docs/guide/ranks.md
      - docs/guide/languages.md
      - docs/guide/translation.md
      - docs/guide/slow.md
      - docs/guide/examples.md
  - Reference:
      - Overview: docs/reference/index.md
      - docs/reference/calls.md
      - docs/reference/indexing.md
      - docs/reference/softmax.md
      - docs/reference/launches.md
      - docs/reference/stack.md
      - docs/reference/expr.md
      - docs/reference/ad.md
      - docs/reference/sums.md
      - docs/reference/loops.md
      - docs/reference/atoms.md
      - docs/reference/materials.md
      - docs/reference/residuals.md
      - docs/reference/matrices.md
      - docs/reference/tape.md
      - docs/reference/mpi.md
      - docs/reference/c.md
      - docs/reference/fortran.md
      - docs/reference/python.md
      - docs/reference/platforms.md
  - Performance: docs/performance.md
  - Internals:
      - docs/internals/architecture.md
      - docs/internals/extending.md
      - docs/internals/testing.md
      - CONTRIBUTING.md
  - Changelog: CHANGELOG.md
