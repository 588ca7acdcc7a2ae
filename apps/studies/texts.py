"""What participants read unless the researcher edits it. Only the debrief may mention the comparison."""

TITLE = "Judging an AI's answers"

CONSENT = """\
This study is about how people judge answers written by an AI. You will read {count} short answers and say \
how likely each is to be right. It takes about {minutes} minutes.

We store your ratings, how long each took, and when you gave it. We do not store your name or IP address. A \
cookie keeps your place. The ratings may be published and shared for research, without anything that \
identifies you.

Taking part is your choice. You can stop at any time by closing the page; the ratings you gave until then are \
kept. For questions, or about payment, contact the person who sent you this link."""

INSTRUCTIONS = """\
Each page shows a question and an AI's answer to it. Some answers are right and some are wrong.

Say how likely the answer is to be right, from 0% (certainly wrong) to 100% (certainly right).

Please go by your own judgement, without looking anything up. You cannot change a rating once you have sent it."""

DEBRIEF = """\
We are studying whether words such as “likely” help people to tell an AI's right answers from its wrong ones. \
You saw half of the answers as the AI wrote them. To the other half we added a phrase that matches how \
consistently the AI gives that answer."""
