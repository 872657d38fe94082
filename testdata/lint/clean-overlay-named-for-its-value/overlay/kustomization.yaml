resources:
  - ../stable-2
