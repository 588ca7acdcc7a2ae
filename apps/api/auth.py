"""Who is calling the API, how often they may, and how a refusal is worded."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from rest_framework import authentication, exceptions, throttling, views
from rest_framework.request import Request
from rest_framework.response import Response

from apps.errors import UserError
from apps.projects.accounts import member_with_token
from apps.projects.models import Membership, Role, User


class TokenAuthentication(authentication.TokenAuthentication):
    """It sets `request.auth` to the token's membership."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Membership]:
        if (membership := member_with_token(key)) is None or membership.role == Role.ANNOTATOR:
            raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
        return membership.user, membership


class Throttle(throttling.SimpleRateThrottle):
    """By member, so that more tokens bring no more calls."""

    scope = "member"

    def get_cache_key(self, request: Request, view: Any) -> str | None:
        return f"api-{request.auth.pk}" if isinstance(request.auth, Membership) else None


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "JSON may be up to 2.5 MB. Send more as a file."}, 413)
    if isinstance(error, RecursionError):
        error = UserError("The JSON is nested too deeply.")
    return views.exception_handler(
        exceptions.ParseError(str(error)) if isinstance(error, UserError) else error, context
    )
