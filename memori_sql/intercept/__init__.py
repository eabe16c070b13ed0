"""Stands between an application and its model. Adapters turn each client library's calls into one `Call` type."""
