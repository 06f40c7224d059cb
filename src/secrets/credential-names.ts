// Files that are credentials by their name alone. Their content need not look like one: `MODE=marmalade42`.

/** A file to copy and fill in, or the public half of a key. */
const HARMLESS = /(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults|schema)(?:\.|$)|\.pub$/;
const SOURCE_OR_PROSE = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|cs|php|ex|md|html|css)$/;
/** What an editor or a careful user leaves beside the file. */
const COPY_SUFFIX = /(?:\.(?:bak|backup|old|orig|save|copy|sw[op])|~)$/;

const NAMES = [
  /^\.env(?:rc)?(?:$|[._-])|\.env$|^\.(?:dev\.vars|flaskenv|secrets?)(?:$|\.)/,
  /\.(?:key|pem|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx|ovpn|secret|token|publishsettings)$/,
  /\.tfvars(?:\.json)?$|\.tfstate$/,
  /^id_(?:rsa|dsa|ecdsa|ed25519)|_(?:rsa|dsa|ecdsa|ed25519)$|^(?:deploy|private|ssh)[_-]key$/,
  /^[._](?:netrc|npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|dockercfg|s3cfg|boto|terraformrc|vault[_-](?:token|pass\w*))$/,
  /(?:^|[._-])(?:secrets?|credentials?|creds|passwords?)(?:\.\w+)?\.(?:json|ya?ml|toml|ini|properties|txt|csv|xml)$/,
  /^\.?(?:credentials|secrets|kubeconfig|auth\.json|token\.(?:json|txt|pickle)|cookies\.txt|rclone\.conf)$|\.kubeconfig$/,
  /^(?:local\.settings\.json|key(?:store)?\.properties|api[_-]?keys?\.(?:txt|json))$/,
  /(?:service[_-]?account|adminsdk|client[_-]secret|(?:^|[_-])(?:sa|gcp)[_-]key).*\.json$|accesskeys\.csv$/,
];
const PATHS = /(?:^|\/)(?:\.(?:ssh|gnupg|aws|kube|secrets)\/|\.docker\/config\.json$)/;

/** Whether a file's name marks it as a credential. `path` is as git gives it, with forward slashes. */
export function isCredentialName(path: string): boolean {
  const lower = path.toLowerCase();
  const name = lower.slice(lower.lastIndexOf("/") + 1).replace(COPY_SUFFIX, "");
  if (HARMLESS.test(name) || SOURCE_OR_PROSE.test(name)) return false;
  return PATHS.test(lower) || NAMES.some((pattern) => pattern.test(name));
}
