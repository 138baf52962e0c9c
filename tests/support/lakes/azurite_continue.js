// Preloaded into Azurite. Node answers "100 Continue" even to a request with no body, which HTTP does not ask of
// it. On a busy machine Azure's C++ library then gets that and the real reply in one read, loses its place in
// the body, and waits for the server to hang up.
const { ServerResponse } = require("node:http");

const { writeContinue } = ServerResponse.prototype;
ServerResponse.prototype.writeContinue = function (...given) {
  if (this.req.headers["content-length"] === "0") {
    this._sent100 = true; // Or Node would close the connection.
  } else {
    writeContinue.apply(this, given);
  }
};
