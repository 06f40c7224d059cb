import { expect, test } from "vitest";
import { findLikelySecrets, maskLikelySecrets } from "../../src/secrets/likely";

// Tokens are put together here, so that no scanner finds one in the repository.
const filler = (length: number) => "aB3".repeat(length).slice(0, length);
const edge = (word: string) => `-----${word} OPENSSH PRIVATE ` + "KEY-----";

test.each([
  ["AWS access key", "", "AK" + "IA" + "A2".repeat(8), ""],
  ["assigned secret", "AWS_SECRET_ACCESS_KEY=", filler(40), ""],
  ["GitHub token", "", "gh" + "p_" + filler(36), ""],
  ["GitHub token", "TOKEN_", "github" + "_pat_" + filler(82), ""],
  ["GitHub token", "Authorization: Bearer ", "gh" + "s_" + filler(36), ""],
  ["GitLab token", "", "gl" + "pat-" + filler(20), ""],
  ["Slack token", "", "xo" + "xb-1234567890-" + filler(24), ""],
  ["token in a URL", "https://hooks.slack" + ".com/services/", "T0000/B0000/" + filler(24), ""],
  ["API key", "", "sk-" + "ant-api03-" + filler(90), ""],
  ["API key", 'key="', "sk-" + "proj-" + filler(60), '"'],
  ["API key", "", "sk-" + filler(48), ""],
  ["Google key", "?key=", "AI" + "za" + filler(35), "&q=1"],
  ["API key", "", "sk_" + "live_" + filler(24), ""],
  ["API key", "", "np" + "m_" + filler(36), ""],
  ["JSON web token", "", ["ey" + "J" + filler(20), "ey" + "J" + filler(30), filler(43)].join("."), ""],
  ["bearer token", "authorization: bearer ", filler(32), ""],
  ["assigned secret", '{"apiKey":"', filler(20), '"}'],
  ["assigned secret", "API key: `", filler(20), "`"],
  ["assigned secret", "**Password:** ", filler(15), ""],
  ["assigned secret", "PGPASSWORD=", "Summer" + "2024!", ""],
  ["assigned secret", "  password: ", "Tr0ub" + "4dor33", ""],
  ["assigned secret", '{"password": "', "Zx81" + "kkq0aa", '"}'],
  ["assigned secret", "DB_PASS=", "Xk29" + "dkLq0192ks", ""],
  ["assigned secret", "MYSQL_PWD=", "aa8K" + "k2mmZq", ""],
  ["password", "curl -s -u admin:", "Pa55" + "w0rd99", ""],
  ["API key", "", "h" + "f_" + filler(34), ""],
  ["SendGrid key", "", ["S" + "G", filler(22), filler(43)].join("."), ""],
  ["credentials", "Authorization: Basic ", filler(24), ""],
  ["assigned secret", "DB_PASSWORD=", "hun" + "ter2Zx91kq", ""],
  ["assigned secret", '"api_key": "', "9f8e".repeat(8), '"'],
  ["password in a URL", "postgres://dev:", "hun" + "ter2", "@db.example/shop"],
  ["password in a URL", "redis://:", "p@" + "ss:1", "@localhost"],
  ["password in a URL", "smtp://me@gmail.test:", "hun" + "ter22", "@smtp:587"],
  ...["$uperS3cret", "<3you", "ab/cd+Ef9", "/bcd+Ef9", "ab#cd9", "ab?cd9"].map((password) => [
    ...["password in a URL", "https://dev:", password, "@host.test/x"],
  ]),
  ["password in a URL", "jdbc:postgresql://h/db?user=a&password=", "hun" + "ter22", "&ssl=true"],
  ["password in a URL", "jdbc:sqlserver://h;user=a;Password=", "hun" + "ter22", ";"],
  ["private key", "", [edge("BEGIN"), filler(64), edge("END")].join("\n"), ""],
])("%s after %j is found and masked", (kind, before, secret, after) => {
  const text = `first\nuse ${before}${secret}${after} here\n`;
  expect(findLikelySecrets(text)).toEqual([{ line: 2, kind }]);
  expect(maskLikelySecrets(text)).toBe(`first\nuse ${before}(masked ${kind})${after} here\n`);
});

test("a key block with no end is masked as far as the key goes", () => {
  const text = `a\n${edge("BEGIN")}\n${filler(64)}\n  ${filler(64)}\n# Next Action\ngo on\n`;
  expect(maskLikelySecrets(text)).toBe("a\n(masked private key)\n# Next Action\ngo on\n");
});

test("megabytes after a key's first line do not overflow the stack", () => {
  expect(findLikelySecrets(edge("BEGIN") + " a b".repeat(2e6))).toEqual([]);
  expect(findLikelySecrets(edge("BEGIN") + `\n${"A".repeat(20)}`.repeat(4e5))).toEqual([
    { line: 1, kind: "private key" },
  ]);
});

test("a kind is named once for each line", () => {
  const token = "np" + "m_" + filler(36);
  expect(findLikelySecrets(`${token} ${token}\n\n${token}`).map(({ line }) => line)).toEqual([1, 3]);
});

test.each([
  "commit 9b1e2d4f8c3a5e7b1d0f2a4c6e8b0d3f5a7c9e1b, id 20260903T201455Z--main--9b1e2d4--c0ffee1234567890",
  "the task-management-refactoring-plan-2 and sk-learn-pipeline-with-many-steps-2",
  "Bearer authentication/authorization, Bearer $TOKEN, Bearer YOUR_ACCESS_TOKEN_HERE",
  "npm_config_global_prefix, ghp_..., sk-ant-xxxxxxxxxxxxxxxxxxxxxxxx",
  "http://localhost:3000/@vite/client, ssh://git@example.com:22/a, git@example.com:a/b.git",
  "postgres://user:${PASSWORD}@db, https://user:<password>@host, https://user:password@host, https://u:***@host",
  "http://[::1]:3000/@vite/client http://localhost:$PORT/@fs http://h:${P}/@fs http://h:port/@fs http://h:80?to=a@b.test",
  "git+ssh://git@example.com:team/shop.git@v1 file://C:/mail/a@b.test https://u:$DB_PASS@h https://u:$dbPassword@h",
  "h/db?password=$PW&a=b h/db?password=<yours> h/db?password=*** (h/db?password={{pw}}) /login?show_password=true",
  "-----BEGIN PUBLIC KEY-----",
  `It rejects \`${edge("BEGIN")}\`.\n# Next Action\nAlso reject \`${edge("END")}\`.`,
  "token = getOauth2Token(), secret: process.env.S3_SECRET, password: see-the-k8s-vault, API_KEY=MY_S3B_KEY_HERE",
])("%j is left alone", (text) => {
  expect(findLikelySecrets(text)).toEqual([]);
  expect(maskLikelySecrets(text)).toBe(text);
});
