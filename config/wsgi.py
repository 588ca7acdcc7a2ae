import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
application = get_wsgi_application()
# This imports every view before the web processes are forked, so that one that is replaced answers at once.
reverse("participate", args=["key"])
gc.freeze()
