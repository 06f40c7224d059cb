import { expect, test } from "vitest";
import { isCredentialName } from "../../src/secrets/credential-names";

const paths = (text: string) => text.trim().split(/\s+/);

test("credentials are known by their names, in any folder and case, and so are copies of them", () => {
  const names = paths(`
    .env api/.env.local .env.production.local .ENV prod.env .envrc .env.bak .env~ .env-staging .dev.vars
    config/master.key config/credentials/production.key certs/server.pem AuthKey_1.p8 release.jks a.pfx
    id_rsa keys/id_ed25519 id_rsa.old deploy_key github_ed25519 .ssh/anything .aws/credentials .kube/config
    .npmrc web/.npmrc .netrc _netrc .pypirc .pgpass .git-credentials .htpasswd .docker/config.json .vault_pass
    prod.tfvars a.auto.tfvars.json terraform.tfstate terraform.tfstate.backup
    service-account.json shop-serviceAccountKey.json shop-firebase-adminsdk-1a2b.json client_secret_12.json
    credentials.json config/secrets.yml secrets.prod.yaml .streamlit/secrets.toml auth.json kubeconfig
    examples/.env dist/.env
  `);
  expect(names.filter((path) => !isCredentialName(path))).toEqual([]);
});

test("samples, public keys, source and prose are not", () => {
  const names = paths(`
    .env.example .env.sample .env.local.example .env.template .env.dist example.env terraform.tfvars.example
    secrets.example.yml id_rsa.pub .ssh/id_ed25519.pub config/credentials.yml.enc
    src/env.ts .env.d.ts src/secrets/likely.ts credentials.py docs/secrets.md key.js keyboard.json tokens.json
    environment.yml main.tf package.json .env/lib/site.cfg monkey .eslintrc README.md
  `);
  expect(names.filter(isCredentialName)).toEqual([]);
});
