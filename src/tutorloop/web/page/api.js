// Requests to the server. `session.token` is the sign-in's secret, which signin.js sets.
export const session = { token: null };

// Throws {code, retryable}.
export async function request(credential, method, path, options = {}) {
  const headers = { Authorization: `Bearer ${credential}`, "Content-Type": "application/json" };
  const offline = { code: "offline", retryable: true };
  let response, content;
  try {
    response = await fetch(`api/${path}`, { method, headers, ...options });
    const isFile = response.headers.has("Content-Disposition");
    content = response.status === 204 ? null : await (isFile ? response.blob() : response.json());
  } catch {
    throw offline;
  }
  if (response.ok) return content;
  throw typeof content?.retryable === "boolean" ? content : offline; // Any other error is a proxy's.
}

// As whoever is signed in.
export async function api(method, path, body, signal) {
  const { token } = session;
  try {
    return await request(token, method, path, { body: body && JSON.stringify(body), signal });
  } catch (error) {
    if (error.code === "bad_token" && token && token === session.token) dispatchEvent(new Event("refused"));
    throw error;
  }
}
