"""A library that reads invoices: bytes and hints in, a `Reading` out. It knows nothing of Django.

Public are the names in the `__all__` of `reader`, `reading`, `document`, `hints`, `learning`, `limits`,
`errors` and `sandbox`. Everything else may change in any release.
"""
