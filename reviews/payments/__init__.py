"""Payment runs, bank files and credit notes.

`services.plans` chooses the transfers of a run, `services.runs` creates it, and a class listed in
`formats.registry` writes its file. `services.payments` then records what the bank did.
"""
