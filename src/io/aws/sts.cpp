#include "io/aws/sts.h"

#include <memory>

#include "base/calendar.h"
#include "base/error.h"
#include "base/mutex.h"
#include "base/secrets.h"
#include "base/text.h"
#include "io/aws/xml.h"
#include "io/local_store.h"

namespace icekeel::io {
namespace {

struct RoleSession {
  AwsCredentials credentials;
  std::int64_t renew_at_ms = 0;
};

std::string request_body(const AwsRole& role) {
  Properties form = {{"Action", "AssumeRole"},
                     {"Version", "2011-06-15"},
                     {"RoleArn", role.arn},
                     {"RoleSessionName", role.session_name.empty() ? "icekeel" : role.session_name}};
  if (!role.external_id.empty()) form["ExternalId"] = role.external_id;
  if (!role.duration_seconds.empty()) form["DurationSeconds"] = role.duration_seconds;
  if (!role.web_identity_file.empty()) {
    form["Action"] = "AssumeRoleWithWebIdentity";
    form["WebIdentityToken"] = trim(in_file("web identity token", role.web_identity_file, [&] {
      return make_local_store()->read(role.web_identity_file, mib);
    }));
    register_secret(form["WebIdentityToken"]);
  }
  return url_query(form);
}

RoleSession start_session(const AwsRole& role, const AwsService& sts) {
  const std::string body = request_body(role);
  HttpRequest request{.method = "POST",
                      .url = sts.endpoint + "/",
                      .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                      .body = body};
  if (sts.credentials) request.signing = {sts.region, "sts", sts.credentials(std::nullopt)};
  const HttpReply reply = with_retries(
      sts.http, [&] { return send(request, sts.http); },
      [](const HttpReply& got) {
        return is_transient(got) || parse_xml(got.body).text_of("Code") == "Throttling";
      });
  const XmlElement xml = parse_xml(reply.body);
  RoleSession session{
      {xml.text_of("AccessKeyId"), xml.text_of("SecretAccessKey"), xml.text_of("SessionToken")}};
  if (!reply.is_success() || session.credentials.secret_access_key.empty()) {
    throw Error(is_transient(reply) ? ErrorKind::io : ErrorKind::denied,
                std::string(trim(fmt::format("cannot assume the role {}: {} {}", role.arn, describe(reply),
                                             xml.text_of("Message")))),
                "Check that you are allowed sts:AssumeRole, and that the role trusts you.");
  }
  register_secret(session.credentials.secret_access_key);
  register_secret(session.credentials.session_token);
  const auto end = parse_instant(xml.text_of("Expiration"));
  // The shortest session lasts 15 minutes. A clock that is far ahead must not cause a refresh on every
  // request.
  session.renew_at_ms = std::max(end ? end->epoch_ms() - (5 * minute_ms) : 0, current_time_ms() + minute_ms);
  return session;
}

}  // namespace

AwsCredentialSource assume_role(AwsRole role, AwsService sts) {
  struct State {
    Mutex mutex;
    RoleSession session GUARDED_BY(mutex);
  };
  return
      [state = std::make_shared<State>(), role = std::move(role), sts = std::move(sts)](const auto& expired) {
        const MutexLock lock(state->mutex);
        if (current_time_ms() >= state->session.renew_at_ms || expired == state->session.credentials)
          state->session = start_session(role, sts);
        return state->session.credentials;
      };
}

}  // namespace icekeel::io
