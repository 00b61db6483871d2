# Both hooks need `precedent` on the PATH. They review what is staged, so they take no file names.
- id: precedent
  name: Precedent
  description: Reviews the staged change with a model.
  entry: precedent review --staged
  args: [--fail-on=warning]
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
- id: precedent-rules
  name: Precedent's rules
  description: Checks the staged change for secrets, dangerous commands and the team's own rules, without a model.
  entry: precedent review --staged --no-model
  args: [--fail-on=warning]
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
