//! OpenTelemetry's environment variables, where its SDK leaves them to the program. They are often
//! set for some other program, so one that cannot be used is a warning and never stops the daemon.

use opentelemetry::KeyValue;
use opentelemetry_sdk::{
    Resource,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
};
use tonic::codegen::http::Uri;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
pub(super) const ENDPOINT_ADVICE: &str =
    "it must be plain gRPC, to a collector nearby; write it as http://HOST:4317";

/// Empty counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn endpoint_is_set() -> bool {
    variable(ENDPOINT).is_some()
}

pub(super) fn is_usable(endpoint: &str) -> bool {
    endpoint.parse::<Uri>().is_ok_and(|uri| uri.scheme_str() == Some("http"))
}

/// The variables have the last word, and `OTEL_SERVICE_NAME` over `OTEL_RESOURCE_ATTRIBUTES`.
pub(super) fn resource(node: String) -> Resource {
    Resource::builder_empty()
        .with_service_name("framestepd")
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_attribute(KeyValue::new("service.instance.id", node))
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_detector(Box::new(EnvResourceDetector::new()))
        .with_attributes(
            variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)),
        )
        .build()
}

/// Where `TRACES` or `METRICS` go, if anywhere. `configured` is the flag's or the config file's.
pub(super) fn endpoint(
    signal: &str,
    configured: Option<&str>,
    warnings: &mut Vec<String>,
) -> Option<String> {
    let setting = |name: &str| {
        let names =
            [format!("OTEL_EXPORTER_OTLP_{signal}_{name}"), format!("OTEL_EXPORTER_OTLP_{name}")];
        names.into_iter().find_map(|name| Some((variable(&name)?, name)))
    };
    let (mut endpoint, source) = match configured {
        Some("") => return None,
        Some(endpoint) => (endpoint.to_owned(), "otlp_endpoint".into()),
        None => setting("ENDPOINT")?,
    };
    let exporter = format!("OTEL_{signal}_EXPORTER");
    if choice("OTEL_SDK_DISABLED", &["false", "true"], warnings) == "true"
        || choice(&exporter, &["otlp", "none"], warnings) == "none"
    {
        return None;
    }
    if let Some((_, name)) = setting("PROTOCOL") {
        choice(&name, &["grpc"], warnings);
    }
    if let Some((_, name)) = setting("INSECURE")
        && choice(&name, &["false", "true"], warnings) == "true"
        && !endpoint.contains("://")
    {
        endpoint.insert_str(0, "http://");
    }
    if !is_usable(&endpoint) {
        // Its value is left out, since a URL may hold a password.
        warnings.push(format!("{source} is ignored: {ENDPOINT_ADVICE}"));
        return None;
    }
    Some(endpoint)
}

/// Which of `known` a variable names, in any letter case and perhaps in a list. The first is the default.
fn choice(name: &str, known: &[&'static str], warnings: &mut Vec<String>) -> &'static str {
    let Some(value) = variable(name) else { return known[0] };
    let is_named = |word: &&&str| value.split(',').any(|it| it.trim().eq_ignore_ascii_case(word));
    known.iter().find(is_named).copied().unwrap_or_else(|| {
        warnings
            .push(format!("{name} is ignored: it is {value:?}, and may be {}", known.join(" or ")));
        known[0]
    })
}
