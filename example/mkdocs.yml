site_name: Example
site_url: https://example.org/manual/
plugins:
  - linkguard:
      fail_on: never  # without this line, the errors fail the build
      offline: true  # without this one, outbound links are checked too
