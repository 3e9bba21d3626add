"""Printing a figure beside its target."""


def verdict(what: str, figure: str, target: str, is_met: bool) -> bool:
    print(f"{what:<48}{figure:>12}   target {target:<14}{'met' if is_met else 'MISSED'}")
    return is_met
