// Lines as people paste them, written and labelled by a model. In a credential, «» mark what must not be shown.
// `§20` stands for twenty random letters and digits and `¤20` for hex digits, so that no scanner finds a leak here.
import { createHash } from "node:crypto";

function linesOf(text: string): string[] {
  const random = (seed: string, isHex: boolean) =>
    createHash("shake256", { outputLength: 200 })
      .update(seed)
      .digest(isHex ? "hex" : "base64")
      .replace(/\W/g, "");
  return text
    .trim()
    .split("\n")
    .map((line) =>
      line.replace(/([§¤])(\d+)/g, (_, sign, length, at) => random(line + at, sign === "¤").slice(0, length)),
    )
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("＄", "$"));
}

export const CREDENTIALS = linesOf(String.raw`
DB_PASS=«marmalade»
DB_PASS=«hunter2»
DB_PASS=«k9(Lm,2;x]Qz»
POSTGRES_PASSWORD: «s3cretpw»
      - MYSQL_ROOT_PASSWORD=«wintergarden»
export JWT_SECRET="«keyboard cat»"
SECRET_KEY_BASE=«¤64»
DATADOG_API_KEY=«¤32»
MAILGUN_KEY=«key-¤32»
SECRET_KEY = '«django-insecure-x!9@k2#v^q7&z0w(r4»'
docker login -u deploy -p «Tr0ub4dor» registry.shop.io
mysql -u root -p«Passw0rd» shop
sshpass -p '«open sesame»' ssh deploy@box
redis-cli -h cache -a «foxtrot99» ping
mongosh --username app --password «velvetmoon»
--passphrase «marmalade»
echo «§20» | docker login --password-stdin
vercel deploy --token «§24»
aws configure set aws_secret_access_key «§40»
curl -H "X-Api-Key: «¤32»" https://api.shop.io
Cookie: sessionid=«¤32»; theme=dark
Set-Cookie: sid=«s%3A§24»; Path=/; HttpOnly
Authorization: Token «¤40»
here is my API key «§32»
here is my API key «¤32», can you try it?
the password for staging is «Winter2024!»
my password is «hunter2»
I changed the db password to «Blue$ky77»
use «§40» as the token
the token:⏎«§36»
log in with admin@shop.io / «Sunflower88»
the wifi password is "«purple monkey dishwasher»"
CREATE USER app WITH PASSWORD '«lighthouse»';
ALTER USER 'app'@'%' IDENTIFIED BY '«N3wPass»';
machine api.shop.io login ci password «tangerine»
<password>«Maven4Life»</password>
spring.datasource.password=«Spr1ngB00t»
  password: «correct-horse-battery»
- name: DB_PASSWORD⏎  value: "«kubepass»"
{"client_secret":"«§8~§24»"}
{\"password\":\"«Xk29dkLq»\"}
os.environ["SERVICE_TOKEN"] = "«§28»"
define('DB_PASSWORD', '«wp-Sunrise9»');
conn = connect(user="app", password="«riverstone»")
Server=db;User Id=sa;Password=«Str0ng!Pass»;
AccountName=shop;AccountKey=«§86==»;
https://shop.blob.example/a?sv=2022&sig=«§43%3D»
https://api.shop.io/v1?auth=basic&access_token=«§30»
https://«¤32»@o1.ingest.sentry.io/42
postgres://admin:«admin»@db.shop.io/prod
postgres://app:«R3alOne»@localhost/dev
//registry.shop.io/:_authToken=«¤8-¤4-¤4-¤4-¤12»
https://discord.com/api/webhooks/123456789012345678/«§60»
«gsk_§52»
«dop_v1_¤64»
REDIS_PASSWORD: "«eYVX7EwVmmxKPCDmwMtyKVge8oLd2t81»"
$env:AZURE_CLIENT_SECRET = "«Xy8Q~§34»"
set TWILIO_AUTH_TOKEN=«¤32»
ENV NEXTAUTH_SECRET «§43=»
heroku config:set ADMIN_PW=«blueFalcon7»
docker run -e MSSQL_SA_PASSWORD=«Yukon900» mssql
helm install db bitnami/postgresql --set auth.postgresPassword=«orchidtrain»
kubectl create secret generic db --from-literal=password='«S!B*d$zDsb=»'
az login --service-principal -u app -p «§30» --tenant shop
PGPASSWORD=«tulip» psql -h db.shop.io -U app
wget --http-user=bob --http-password=«M0nday!» https://files.shop.io
openssl pkcs12 -export -passout pass:«granite42» -in a.crt
htpasswd -b .htpasswd alice «Wonder1and»
ngrok config add-authtoken «§27_§21»
curl -H 'PRIVATE-TOKEN: «§20»' https://git.shop.io/api/v4
curl --cookie "connect.sid=«s:§32»" localhost:3000
Proxy-Authorization: Basic «Ym9iOnNlc2FtZQ==»
X-Auth-Token: «¤8-¤4-¤4-¤4-¤12»
ok the key is «¤40» please put it in the env file
Here's the token for the staging cluster: «§26»
pw: «Lemon-Tree-42»
user is deploy and the password is «gr33nhouse»
you can ssh in as root, password «Zx9!plmQ»
my mistral key «§32» stopped working
creds are bob:«Carrot#2025»
client = Client(api_key="«§39»")
const stripe = require("stripe")("«sk_test_§24»");
private static final String DB_PASSWORD = "«oracleWinter»";
'password' => '«l4ravelR0cks»',
auth=("elastic", "«§20»")
requirepass «§24»
  client-key-data: «LS0tLS1§120»
"auth": "«ZGVwbG95Omh1bnRlcjI=»"
mongodb+srv://shop:«Mango%40123»@cluster0.ab1cd.mongodb.net/shop
git clone https://oauth2:«§20»@git.shop.io/a.git
PrivateKey = «§43=»
TELEGRAM_BOT_TOKEN=«7123456789:AA§33»
| admin | password: «Qwerty!234» |
API_KEY=«supersecretapikey»
here is my API key «abcd1234efgh5678»
Cookie: sessionid=«abc123def456»
`);

export const PLAIN = linesOf(String.raw`
const token = base64UrlEncodedHeader;
const secret = sha256HmacSigningKey;
const apiKey = process.env.OPENAI_API_KEY;
token = oauth2AccessTokenResponse.access_token
password = hashedPassword2
password: string;
password: z.string().min(8),
  password: req.body.password,
password = request.form["password"]
const key = ´user:＄{id}:v2´;
if (password === confirmPassword1) return;
password: "Password must have 8 characters",
<input type="password" name="password" autocomplete="current-password">
PASSWORD_MIN_LENGTH=12
DB_PASSWORD=＄{DB_PASSWORD}
DB_PASSWORD=$(cat /run/secrets/db)
POSTGRES_PASSWORD: postgres
POSTGRES_PASSWORD_FILE: /run/secrets/db
API_KEY=your-api-key-here
GITHUB_TOKEN: ＄{{ secrets.GITHUB_TOKEN }}
PWD=/home/dev/shop
SSH_KEY=~/.ssh/id_ed25519
max_tokens: 4096
cacheKey: "¤32"
--- PASS: TestParse2 (0.00s)
all 42 tests pass on node20
Fixed the token refresh in ¤40
The password is hashed with argon2id.
The password reset is broken since v2.14.1
the secret is stored in AWS Secrets Manager
the primary key is user_id2
"integrity": "sha512-§86=="
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5§48 is my public key
docker run -p 5432:5432 postgres:16
mkdir -p src/login && mysql -u root -p shop
docker login -u ci -p "$REGISTRY_PASSWORD"
Cookie: theme=dark; lang=en
Authorization: Bearer ＄{accessToken}
postgres://postgres:postgres@localhost/dev
mysql://root:root@127.0.0.1:3306/test
amqp://guest:guest@rabbitmq:5672
postgresql://shop:shop@db:5432/shop
mongodb://admin:password123@localhost:27017
postgres://app:app_password@[::1]/dev
DATABASE_URL=postgres://user:secret@db.example.com/app
credentials: "same-origin"
secretName: shop-tls-2024
the login page is at src/pages/Login2.tsx
set ´DB_PASS=´ and then ´DB_USER=´ in the file
tool call toolu_01§22 failed
const accessToken = await getOAuth2AccessToken(clientId);
let secretKey = utf8ToBytes32Padded;
this.password = options.db2Password;
token: ERC20TokenContractAddress,
password_hash = bcrypt.hashpw(password.encode("utf-8"), salt)
def login(username: str, password: str) -> Token:
api_key: Optional[str] = None
key={item.id}
const key = "i18n.checkout.step2.title";
Key: "uploads/2026/01/IMG_2041.jpeg",
secret := os.Getenv("JWT_SECRET")
let token: Arc<Mutex<Token2>> = Default::default();
SECRET_KEY = env("DJANGO_SECRET_KEY")
password: <%= ENV["DB_PASSWORD"] %>
password = var.rds_master_password
kms_key_id = aws_kms_key.s3_v2.arn
TOKEN_EXPIRY=3600s
export const RESET_PASSWORD = "auth/RESET_PASSWORD";
errors.password = "is too short";
SyntaxError: Unexpected token 'export' at line12
FATAL: password authentication failed for user "app"
duplicate key value violates unique constraint "users_email_key1"
Access denied for user 'root'@'localhost' (using password: YES)
The token is valid for 24h, then the refresh token is used.
I think the password is wrong, see issue #1234
The secret is base64-encoded before it is stored
the API key is in 1Password under shop-prod
Rotate the signing key to RS256 next sprint
key: ＄{{ runner.os }}-node20-＄{{ hashFiles('**/package-lock.json') }}
gpg --recv-key ¤16
git checkout -b fix/password-reset-2fa
npm run login -- -p 3000
ssh -p 2222 deploy@login.shop.io
document.cookie = "consent=accepted; max-age=31536000";
redis://default:redis@localhost:6379/0
sessionId: req.cookies.sessionId,
signature: ed25519SignatureBytes,
expect(page.getByLabel("Password")).toBeVisible();
second pass: O(n2) becomes O(n)
auth: "oauth2-authorization-code"
env: { DB_PASSWORD: dbPassword, API_TOKEN: accessToken }
`);

// The forms were not fitted to these two. Once they are, write new ones to measure on.

export const UNSEEN_CREDENTIALS = linesOf(String.raw`
RABBITMQ_DEFAULT_PASS=«bunnyhop22»
GF_SECURITY_ADMIN_PASSWORD: «grafanaRocks!»
export CLOUDFLARE_API_TOKEN=«§18_§21»
ALGOLIA_ADMIN_KEY="«¤32»"
SESSION_SECRET=«a-very-long-random-phrase»
ftp_pass = "«Upl0adz»"
ansible_become_password: «Sudo#4ever»
db_password = "«terraformTuesday1»"
apiToken: '«§32»',
<add key="ApiSecret" value="«§28»" />
podman login quay.io --username me --password «Qu4yQu4y»
mysqldump -h db -uroot -p«dumpling» shop > a.sql
smbclient //nas/share -U bob%«Fileserv3r»
keytool -list -keystore a.jks -storepass «androidRelease»
gh secret set DEPLOY_TOKEN --body "«§30»"
psql "host=db.shop.io user=app password=«Elephant77» sslmode=require"
curl -u "jira@shop.io:«ATATT3x§60»" https://shop.atlassian.example
curl -H "apikey: «§32»" https://api.shop.io
curl -d "grant_type=refresh_token&refresh_token=«1//0g§40»" https://oauth.shop.io
Cookie: _ga=GA1.2.1; PHPSESSID=«¤26»
X-CSRFToken: «§32»
amqps://svc:«§20»@mq.shop.io/vh
sftp://backup:«n1ghtly»@10.0.0.12/
try again with this key: «§39»
my new access token is «pat§14.¤64»
the admin password's «Orchid#19»
Username: ops⏎Password: «Tq7$wLm2»
it should be «hunter2!» for the root password
the passphrase for the ssh key is «Tall-Green-Door-9»
I put the secret «¤48» in the dashboard
`);

export const UNSEEN_PLAIN = linesOf(String.raw`
const csrfToken = document.querySelector("meta[name=csrf]").content;
const privateKey = pkcs8PemToDerBuffer;
refreshToken: response.data.refresh_token,
self.api_key = api_key or os.environ.get("API_KEY")
password = forms.CharField(widget=forms.PasswordInput)
secret = rfc6238SharedSecretBytes
var token = CancellationToken.None;
Password string ´json:"password" binding:"required"´
password_confirmation: "does not match",
const PASSWORD_REGEX = /^(?=.*[A-Z])(?=.*\d).{8,}$/;
STORAGE_KEY = "shop:v2:cart"
export const TOKEN_KEY = "auth_token_v2";
tokenizer: "cl100k_base"
auth = HTTPBasicAuth(user, password)
secretKeyRef:⏎  name: db-credentials⏎  key: password
SMTP_PASSWORD=
ADMIN_PASSWORD=changeme
AWS_SECRET_ACCESS_KEY=<your secret key>
KeyError: 'user_id_2024'
Invalid token: expected 3 segments, got 1
Error: secret "shop-db-7f9c6bd5k2" not found
The password field uses bcrypt with 12 rounds
we rotated the API key on 2026-11-03T10:15:00Z
the token bug is in src/auth/refreshV2.ts:118
press the key Ctrl+F5 to reload
Next: make the e2e tests pass on win32-x64
login fails with HTTP/1.1 401 Unauthorized
git log -p src/login.ts
signing_key_path = "/etc/shop/ed25519.pem"
postgres://test:test@postgres:5432/app_test
`);
