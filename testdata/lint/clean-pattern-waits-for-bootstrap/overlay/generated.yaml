# Filled in by the installer.
