from django import forms


class ConsentForm(forms.Form):
    token = forms.UUIDField()
    version = forms.IntegerField()


class RatingForm(forms.Form):
    trial = forms.IntegerField()
    rating = forms.IntegerField(min_value=0, max_value=100)

    def milliseconds(self) -> int | None:
        """The browser's timing. An odd one is missing, and never a reason to refuse the rating."""
        sent = str(self.data.get("milliseconds", ""))
        return int(sent) if sent.isdecimal() and len(sent) < 10 else None
