# `make docs` builds the manual into build/site, and `make serve-docs` shows it with its search.
site_name: cuebank
site_dir: build/site
strict: true
use_directory_urls: false
exclude_docs: /generate/
hooks: [docs/generate/links.py, docs/generate/docstrings.py]
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # its fonts would come from another host
  features: [content.code.copy, navigation.footer, search.highlight]

markdown_extensions:
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub's

nav:
  - Start here: index.md
  - how-to/install.md
  - glossary.md
  - Tutorials:
      - tutorials/stimuli.md
      - tutorials/experiment.md
      - tutorials/reading-times.md
      - tutorials/r.md
      - tutorials/cluster.md
  - How-to guides:
      - Stimuli:
          - how-to/stimuli.md
          - how-to/design.md
          - how-to/robustness.md
          - how-to/intervene.md
          - how-to/scoreboard.md
          - how-to/export.md
      - Experiments:
          - how-to/compare.md
      - Statistics:
          - how-to/checks.md
          - how-to/power.md
      - Natural reading:
          - how-to/texts.md
          - how-to/reading.md
          - how-to/search.md
      - Corpora:
          - how-to/parsing.md
          - how-to/sites.md
          - how-to/atlas.md
          - how-to/large-inputs.md
      - Models of your own:
          - how-to/heads.md
          - how-to/models.md
          - how-to/extending.md
          - how-to/training.md
      - Large jobs:
          - how-to/stages.md
          - how-to/service.md
          - how-to/schedules.md
          - how-to/clusters.md
          - how-to/deploying.md
  - Reference:
      - reference/commands.md
      - reference/jobs.md
      - reference/reports.md
      - Python:
          - reference/python.md
          - reference/functions.md
      - Input:
          - reference/files.md
          - reference/typed-text.md
          - reference/results.md
          - reference/corpora.md
          - reference/data.md
          - reference/limits.md
      - Scores and statistics:
          - reference/scoring.md
          - reference/measures.md
          - reference/fitting.md
          - reference/priors.md
          - reference/formulas.md
          - reference/reading-test.md
          - reference/reading-trials.md
          - reference/search.md
          - reference/compare.md
          - reference/store.md
          - reference/site-store.md
      - Models of retrieval:
          - reference/actr.md
          - reference/grammar.md
          - reference/lexical.md
          - reference/agreement.md
          - reference/locality.md
          - reference/supertags.md
          - reference/categories.md
      - Model cards:
          - repository/storage/bundled/grammar.md
          - repository/storage/bundled/lexical.md
          - repository/storage/bundled/relations.md
          - repository/storage/bundled/supertagger.md
      - formats.md
  - Results:
      - claims.md
      - parker.md
      - yue-hale.md
      - scoreboard.md
      - attraction.md
      - reading-results.md
      - validation.md
      - speed.md
  - architecture.md
  - repository/CHANGELOG.md
