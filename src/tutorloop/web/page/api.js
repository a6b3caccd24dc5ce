// The token lasts as long as the tab, since school computers are shared.
export const session = {
  get token() { return sessionStorage.getItem("token"); },
  set token(value) { value ? sessionStorage.setItem("token", value) : sessionStorage.clear(); },
};

// Throws {code, retryable}.
export async function api(method, path, body) {
  const headers = { Authorization: `Bearer ${session.token}`, "Content-Type": "application/json" };
  let response, content;
  try {
    response = await fetch(`api/${path}`, { method, headers, body: body && JSON.stringify(body) });
    content = response.status === 204 ? null : await response.json();
  } catch {
    throw { code: "offline", retryable: true };
  }
  if (response.ok) return content;
  if (response.status === 401) dispatchEvent(new Event("refused"));
  throw content;
}
