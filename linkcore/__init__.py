"""linkguard's core. Plugins use `linkcore.api`; this file stays empty so that workers start quickly."""
