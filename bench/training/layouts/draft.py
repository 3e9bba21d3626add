"""A training bill being drawn."""

from bench.training.layouts.bill import TrainingBill
from bench.training.layouts.notation import TrainingNotation
from reviews.demo.samples.draft import Draft


class TrainingDraft(Draft):
    notation_class = TrainingNotation
    bill: TrainingBill
    short_name = ""  # A brand, when the logo shows less than the legal name.

    def name_in_logo(self) -> str:
        """The name's first two words, for some suppliers whose footer gives it in full."""
        words = self.bill.supplier.name.split()
        is_long = len(words) > 2 and len(words[1]) > 3
        if is_long and self.named_in_footer and self.style.has_quirk("brand in the logo", 0.3):
            self.short_name = " ".join(words[:2])
        return self.short_name or super().name_in_logo()
