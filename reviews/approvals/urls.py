from django.urls import path

from reviews.approvals.views import approvals, delegations, policy

urlpatterns = [
    path("approvals/", approvals.approval_queue, name="approvals"),
    path("approvals/<int:pk>/", approvals.approval_page, name="approve"),
    path("approvals/away/", delegations.delegation_list, name="delegations"),
    path("approvals/away/new/", delegations.add_delegation, name="add_delegation"),
    path("approvals/away/<int:pk>/end/", delegations.end_delegation, name="end_delegation"),
    path("approvals/away/digest/", delegations.choose_digest, name="choose_digest"),
    path("settings/approval/", policy.approval_rules, name="approval_rules"),
    path("settings/approval/rules/new/", policy.edit_rule, name="add_rule"),
    path("settings/approval/rules/<int:pk>/", policy.edit_rule, name="rule"),
    path("settings/approval/rules/<int:pk>/move/", policy.move_rule, name="move_rule"),
    path("settings/approval/rules/<int:pk>/remove/", policy.remove_rule, name="remove_rule"),
    path("settings/approval/groups/new/", policy.edit_group, name="add_group"),
    path("settings/approval/groups/<int:pk>/", policy.edit_group, name="group"),
    path("settings/approval/groups/<int:pk>/remove/", policy.remove_group, name="remove_group"),
    path("settings/approval/blocked/<int:pk>/send-back/", policy.send_back_blocked, name="send_back_blocked"),
]
