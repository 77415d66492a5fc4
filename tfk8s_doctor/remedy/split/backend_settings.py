"""The settings of backends that are known not to be credentials. No other is copied."""

import re

from tfk8s_doctor.model.secret_text import secrets_in_string

_PLAIN = frozenset(
    """
    bucket key prefix path workspace_key_prefix region endpoint endpoints acl encrypt kms_key_id
    dynamodb_table dynamodb_endpoint iam_endpoint sts_endpoint use_lockfile profile max_retries
    retry_mode role_arn session_name assume_role assume_role_duration_seconds allowed_account_ids
    forbidden_account_ids shared_config_files shared_credentials_file shared_credentials_files
    custom_ca_bundle force_path_style no_proxy http_proxy https_proxy sts_region insecure
    state_tags lock_tags
    storage_account_name container_name resource_group_name subscription_id tenant_id client_id
    environment metadata_host snapshot lookup_blob_endpoint msi_endpoint client_certificate_path
    client_id_file_path client_secret_file_path oidc_token_file_path
    impersonate_service_account impersonate_service_account_delegates kms_encryption_key
    storage_custom_endpoint universe_domain
    secret_suffix namespace labels host config_path config_paths config_context
    config_context_auth_info config_context_cluster in_cluster_config load_config_file
    cluster_ca_certificate
    address scheme datacenter gzip lock ca_file cert_file key_file
    lock_address unlock_address lock_method unlock_method update_method username retry_max
    retry_wait_min retry_wait_max client_ca_certificate_pem
    conn_str schema_name table_name index_name
    hostname organization tablestore_endpoint tablestore_table ecs_role_name accelerate
    auth config_file_profile tenancy_ocid user_ocid private_key_path
    """.split()
)
_SWITCHES = ("use_", "skip_")


def may_copy(name: str, text: str) -> bool:
    """`text` is the value as HCL. One that refers to a variable holds no value itself."""
    if any(secrets_in_string(text)):
        return False
    is_reference = re.fullmatch(r"(var|local)\.[\w.-]+", text)
    is_key_file = name == "credentials" and re.fullmatch(r'"[^{]+\.json"', text)
    return bool(name in _PLAIN or name.startswith(_SWITCHES) or is_reference or is_key_file)
