"""How a pool's certificate is verified, and what to tell the operator when that fails."""

import asyncio
import hashlib
import ssl
from functools import cache
from pathlib import Path

from hashrig.config import PoolConfig
from hashrig.pools import PoolError

# OpenSSL's X509_V_ERR codes.
_NOT_YET_VALID, _EXPIRED, _SELF_SIGNED = 9, 10, 18
_UNKNOWN_ISSUER = (2, 19, 20, 21)
_WRONG_NAME = (62, 64)

NOT_TLS = "the pool does not speak TLS on this port; use its TLS port, or an address without TLS"


@cache
def _system_context() -> ssl.SSLContext:
    return ssl.create_default_context()


def unverified_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def _authority_context(file: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=file)
    except OSError as error:
        raise PoolError("tls", f"cannot read certificates from {file}: {error.strerror}") from None


def context_for(pool: PoolConfig) -> ssl.SSLContext:
    """A pin alone replaces the authorities' check. With `tls_ca_file` too, both must hold."""
    if pool.tls_ca_file:
        return _authority_context(pool.tls_ca_file)
    return unverified_context() if pool.tls_fingerprint else _system_context()


def fingerprint(transport: asyncio.BaseTransport) -> str:
    certificate = transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
    return hashlib.sha256(certificate or b"").hexdigest()


def check_pin(pool: PoolConfig, transport: asyncio.BaseTransport) -> None:
    if pool.tls_fingerprint and (found := fingerprint(transport)) != pool.tls_fingerprint:
        raise PoolError("tls", f"the certificate's SHA-256 fingerprint is {found}, not the tls_fingerprint")


def explain(error: OSError, host: str) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return _explain_certificate(error, host)
    reason = getattr(error, "reason", None) or ""
    if "ALERT" in reason or "UNSUPPORTED_PROTOCOL" in reason:
        return f"no TLS version or cipher could be agreed on; TLS 1.2 or later is needed ({reason})"
    return NOT_TLS


def _explain_certificate(error: ssl.SSLCertVerificationError, host: str) -> str:
    pin = "to trust it, set tls_fingerprint to what `hashrig pool test` shows"
    code = error.verify_code
    if code == _SELF_SIGNED:
        return f"the pool's certificate is self-signed; {pin}"
    if code == _EXPIRED:
        return "the pool's certificate has expired, or this machine's clock is wrong"
    if code == _NOT_YET_VALID:
        return "the pool's certificate is not valid yet; check this machine's clock"
    if code in _WRONG_NAME:
        return f"the pool's certificate is for another name than {host}"
    if code in _UNKNOWN_ISSUER:
        return f"the pool's certificate comes from an unknown authority; name that in tls_ca_file or, {pin}"
    return f"the pool's certificate is not valid: {error.verify_message}"
