from django.contrib.auth.views import LogoutView
from django.urls import path

from firmspace.people.views import logins, profile, team

urlpatterns = [
    path("login/", logins.Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/change/", logins.ChangePassword.as_view(), name="password_change"),
    path("password/reset/", logins.reset_password, name="password_reset"),
    path(
        "password/set/<uidb64>/<token>/",
        logins.SetPassword.as_view(),
        name="password_reset_confirm",
    ),
    path("profile/", profile.profile, name="profile"),
    path("switch-company/", profile.switch_company, name="switch_company"),
    path("join/<secret>/", logins.join, name="invitation"),
    path("team/", team.team, name="team"),
    path("team/invitations/<int:pk>/revoke/", team.revoke_invitation, name="revoke_invitation"),
    path("team/<int:pk>/role/", team.change_role, name="change_role"),
    path("team/<int:pk>/deactivate/", team.deactivate, name="deactivate"),
    path("team/<int:pk>/reactivate/", team.reactivate, name="reactivate"),
    path("team/tokens/", team.api_tokens, name="tokens"),
    path("team/tokens/<int:pk>/revoke/", team.revoke_token, name="revoke_token"),
]
