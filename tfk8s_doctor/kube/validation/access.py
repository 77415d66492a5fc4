"""Roles, their bindings, and admission webhooks."""

from __future__ import annotations

from tfk8s_doctor.kube.validation.field import Field, unique
from tfk8s_doctor.kube.validation.names import DNS_SUBDOMAIN

_RBAC = "rbac.authorization.k8s.io"


def _rule(rule: Field) -> None:
    urls = rule["nonResourceURLs"]
    if urls.empty:
        rule["apiGroups"].require('Set it. The core group is [""].')
        rule["resources"].require()
    elif urls.filled and any(rule[name].filled for name in ("apiGroups", "resources")):
        urls.forbid("beside resources or apiGroups", "Give the URLs a rule of their own.")


def _role(role: Field) -> None:
    for rule in role["rules"]:
        if rule["nonResourceURLs"].filled:
            rule["nonResourceURLs"].forbid("in a Role", "Use a ClusterRole.")


def _binding(binding: Field) -> None:
    binding["roleRef"]["kind"].require()
    binding["roleRef"]["name"].require()
    for subject in binding["subjects"]:
        group = subject["apiGroup"]
        if subject["kind"].text == "ServiceAccount":
            subject["name"].expect(DNS_SUBDOMAIN)
            if group.filled:
                advice = 'Delete it, or set it to "".'
                group.refuse("must be empty for a ServiceAccount", advice, "Unsupported value")
        elif subject["kind"].text:
            group.expect_one_of(_RBAC)


def _cluster_binding(binding: Field) -> None:
    binding["roleRef"]["kind"].expect_one_of("ClusterRole")
    _binding(binding)
    for subject in binding["subjects"]:
        if subject["kind"].text == "ServiceAccount":
            subject["namespace"].require(when="a ServiceAccount in a ClusterRoleBinding")


def _webhooks(configuration: Field) -> None:
    unique(webhook["name"] for webhook in configuration["webhooks"])
    for webhook in configuration["webhooks"]:
        name, url = webhook["name"], webhook["clientConfig"]["url"]
        if name.text and name.text.count(".") < 2:
            says = "should be a domain with at least three segments"
            name.refuse("has fewer than three parts", 'Write it as "check.example.com".', says)
        webhook["clientConfig"].exactly_one("url", "service")
        if url.text and not url.text.lower().startswith("https://"):
            url.refuse("does not use HTTPS", 'Start it with "https://".')


def _admission_rule(rule: Field) -> None:
    for name in ("operations", "apiGroups", "apiVersions", "resources"):
        rule[name].require()


def _webhook_service(service: Field) -> None:
    service["name"].require()
    service["namespace"].require()


CHECKS = {
    "admissionregistration.v1.RuleWithOperations": _admission_rule,
    "admissionregistration.v1.NamedRuleWithOperations": _admission_rule,
    "admissionregistration.v1.ServiceReference": _webhook_service,
    "rbac.v1.PolicyRule": _rule,
    "rbac.v1.Role": _role,
    "rbac.v1.RoleBinding": _binding,
    "rbac.v1.ClusterRoleBinding": _cluster_binding,
    "admissionregistration.v1.MutatingWebhookConfiguration": _webhooks,
    "admissionregistration.v1.ValidatingWebhookConfiguration": _webhooks,
}
