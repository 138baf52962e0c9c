#pragma once

// Private to this folder: uploads, including multipart uploads and copies.

#include <memory>
#include <string>

#include "io/s3/s3_client.h"

namespace icekeel::io {

// In each of these, `headers` give the new object its encryption and its ACL.

void put_s3_object(const S3Client& client, std::string_view location, std::string_view bytes,
                   const HttpHeaders& headers);

/// Uses one PUT if the file stays small. Otherwise uses a multipart upload, sending each part while the next
/// is filled. A file that is destroyed without being closed leaves nothing behind.
std::unique_ptr<OutputFile> start_s3_upload(std::shared_ptr<const S3Client> client, std::string location,
                                            HttpHeaders headers);

/// The value of `x-amz-copy-source`.
std::string s3_copy_source(std::string_view location);
/// For an object that is too large for one CopyObject.
void copy_s3_parts(const S3Client& client, std::string_view from, std::string_view to,
                   std::int64_t size_bytes, const HttpHeaders& headers);

}  // namespace icekeel::io
