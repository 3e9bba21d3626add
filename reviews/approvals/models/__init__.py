from reviews.approvals.models.approval import ApprovalRound, Decision, Verdict
from reviews.approvals.models.policy import ApprovalGroup, ApprovalRule, Delegation, RuleStep

__all__ = ["ApprovalGroup", "ApprovalRound", "ApprovalRule", "Decision", "Delegation", "RuleStep", "Verdict"]
