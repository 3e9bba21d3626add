// Signing in again in another tab changes the token, so it is read again for each request.

export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
