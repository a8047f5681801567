package: api
generate:
  models: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  overlay:
    path: api/sdk.overlay.yaml
  # Without this, a member that the caller left alone is sent as null, which erases it.
  nullable-type: true
  name-normalizer: ToCamelCaseWithInitialisms
  user-templates:
    # orderlock.Decode and the typed errors do the work of these parsers, which are most of the output.
    client-with-responses.tmpl: "{{print}}\n\n"
