"""What every endpoint of the REST API shares."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from rest_framework import authentication, exceptions, views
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


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "A request may be up to 2.5 MB."}, 413)
    return views.exception_handler(
        exceptions.ParseError(str(error)) if isinstance(error, UserError) else error, context
    )
