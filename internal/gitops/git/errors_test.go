package git_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/test/lab"
)

func TestBadSettings(t *testing.T) {
	w := newWorld(t, "https")
	https, overSSH := w.server.Password, w.server.SSH
	const secret = "s3cr3t-value"
	at := func(access lab.GitAccess, old, next string) lab.GitAccess {
		return lab.GitAccess{URL: strings.Replace(access.URL, old, next, 1), Secret: access.Secret}
	}
	stranger, err := lab.NewSSHKey()
	w.must(err)
	host, _, _ := strings.Cut(string(overSSH.Secret["known_hosts"]), " ")
	otherType := append([]byte(host+" "), ssh.MarshalAuthorizedKey(newECDSA(w).PublicKey())...)

	for name, tc := range map[string]struct {
		access        lab.GitAccess
		reason, words string
	}{
		"wrong password":         {https.With("password", []byte(secret)), git.ReasonAuthenticationFailed, "the credentials are wrong"},
		"wrong token":            {w.server.Token.With("bearerToken", []byte(secret)), git.ReasonAuthenticationFailed, "bearerToken"},
		"no credentials":         {w.server.Token.With("bearerToken", nil), git.ReasonAuthenticationFailed, "password"},
		"token in the URL":       {at(w.server.Token.With("bearerToken", nil), "://", "://"+secret+"@"), git.ReasonAuthenticationFailed, "Secret"},
		"token and password":     {https.With("bearerToken", []byte(secret)), git.ReasonInvalidSettings, "both"},
		"token of two lines":     {w.server.Token.With("bearerToken", []byte(secret+"\nmore")), git.ReasonInvalidSettings, "bearerToken"},
		"unknown authority":      {https.With("ca.crt", nil), git.ReasonUntrustedHost, "ca.crt"},
		"bad authority":          {https.With("ca.crt", []byte(secret)), git.ReasonInvalidSettings, "PEM"},
		"plain http":             {at(https, "https", "http"), git.ReasonInvalidSettings, "plain http"},
		"password in the URL":    {at(https, "://", "://git:"+secret+"@"), git.ReasonInvalidSettings, "holds a password"},
		"password and a bad URL": {at(https, "://", "://git:"+secret+"%@"), git.ReasonInvalidSettings, "not valid"},
		"query":                  {at(https, ".git", ".git?token="+secret), git.ReasonInvalidSettings, "query"},
		"other scheme":           {at(https, "https", "git"), git.ReasonInvalidSettings, "not valid"},
		"no URL":                 {lab.GitAccess{}, git.ReasonInvalidSettings, "not valid"},
		"bare path":              {at(w.server.File, "file://", ""), git.ReasonInvalidSettings, "not valid"},
		"https to nothing":       {at(https, "inventories", "other"), git.ReasonRepositoryNotFound, "check the URL"},
		"ssh to nothing":         {at(overSSH, "inventories", "other"), git.ReasonRepositoryNotFound, "does not appear"},
		"file to nothing":        {at(w.server.File, "inventories", "other"), git.ReasonRepositoryNotFound, "git init"},
		"wrong key":              {overSSH.With("identity", stranger.Identity), git.ReasonAuthenticationFailed, "public half"},
		"wrong user":             {at(overSSH, "git@", "root@"), git.ReasonAuthenticationFailed, "user"},
		"no key":                 {overSSH.With("identity", nil), git.ReasonInvalidSettings, "identity"},
		"bad key":                {overSSH.With("identity", []byte(secret)), git.ReasonInvalidSettings, "not an SSH private key"},
		"wrong passphrase":       {locked(w, "right").With("password", []byte(secret)), git.ReasonInvalidSettings, "passphrase"},
		"no known hosts":         {overSSH.With("known_hosts", nil), git.ReasonInvalidSettings, "known_hosts"},
		"bad known hosts":        {overSSH.With("known_hosts", []byte(secret)), git.ReasonInvalidSettings, "does not parse"},
		"unknown host":           {overSSH.With("known_hosts", []byte("# none\n")), git.ReasonUntrustedHost, "has no key for " + host},
		"wrong host key":         {overSSH.With("known_hosts", stranger.KnownHosts(w.server)), git.ReasonUntrustedHost, "not the one"},
		"other type of host key": {overSSH.With("known_hosts", otherType), git.ReasonUntrustedHost, "of a type"},
	} {
		t.Run(name, func(t *testing.T) {
			g, remote := NewWithT(t), remoteOf(tc.access)
			err := w.fetchError(remote)
			g.Expect(err).To(haveReason(tc.reason, tc.words))
			g.Expect(err.Error()).NotTo(ContainSubstring(secret))
			g.Expect(problem.Of("", err)).To(SatisfyAll(MatchError(err.Error()), HaveField("Hint", Not(BeEmpty()))))
			g.Expect(newRepository(t).Push(t.Context(), remote, "main", none, none)).To(MatchError(err.Error()))
		})
	}
	w.Expect(w.fetchError(git.Remote{URL: w.server.File.URL})).To(haveReason(git.ReasonInvalidSettings, "file://"))
}

func newECDSA(w *world) ssh.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.must(err)
	signer, err := ssh.NewSignerFromKey(key)
	w.must(err)
	return signer
}

// locked is the access over SSH with its key encrypted.
func locked(w *world, passphrase string) lab.GitAccess {
	key, err := ssh.ParseRawPrivateKey(w.server.SSH.Secret["identity"])
	w.must(err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	w.must(err)
	return w.server.SSH.With("identity", pem.EncodeToMemory(block))
}

func TestOtherFormsOfCredentials(t *testing.T) {
	w := newWorld(t, "https")
	https := w.server.Password
	for _, access := range []lab.GitAccess{
		w.server.Token,
		https.With("username", nil),
		https.With("password", []byte(string(https.Secret["password"])+"\n")),
		{URL: https.URL + "/", Secret: https.Secret},
		locked(w, "open sesame").With("password", []byte("open sesame")),
		{URL: strings.Replace(w.server.SSH.URL, "git@", "", 1), Secret: w.server.SSH.Secret},
	} {
		w.must(w.fetchError(remoteOf(access)))
	}
}

func TestProtectedBranch(t *testing.T) {
	over(t, func(w *world) {
		base := w.advance(none, files{"a": "1"})
		w.must(w.server.Protect("main"))
		next := w.commit(base, files{"a": "2"})
		w.Expect(w.push("main", base, next)).To(haveReason(git.ReasonPushRefused, "hook declined", "refs/heads/main is a protected branch"))
		w.must(w.server.Unprotect())
		w.must(w.push("main", base, next))
	}, "https", "ssh")
}

func TestHookThatSaysTooMuch(t *testing.T) {
	w := newWorld(t, "https")
	password := string(w.remote.Credentials["password"])
	w.hook("pre-receive", `printf '\033[31mno\033[0m\a\377 %s in %s for `+password+`\n' "$(cat)" "$GIT_QUARANTINE_PATH"; seq 100000; exit 1`)

	err := w.push("main", none, w.commit(none, files{"a": "1"}))
	w.Expect(err).To(haveReason(git.ReasonPushRefused, "declined / no … … refs/heads/main in ", " for *** / 1 / 2"))
	w.Expect(len(err.Error())).To(BeNumerically("<", 1024))
	w.Expect(w.push("main", none, w.commit(none, files{"a": "2"}))).To(MatchError(err.Error()))
}

func TestServerThatIsDown(t *testing.T) {
	over(t, func(w *world) {
		tip := w.advance(none, files{"a": "1"})
		w.server.Down()
		w.Expect(w.fetchError(w.remote)).To(MatchError(SatisfyAny(ContainSubstring("503"), ContainSubstring("the server is down"))))
		w.server.Up()
		w.Expect(w.fetch()).To(HaveKeyWithValue("main", tip))
		w.server.Close()
		w.Expect(w.fetchError(w.remote)).To(haveReason(git.ReasonRemoteUnreachable, "connection refused"))
	}, "https", "ssh")
}

func TestNoTemporaryDirectory(t *testing.T) {
	w := newWorld(t, "file")
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	err := w.fetchError(w.remote)
	w.Expect(err).To(haveReason(git.ReasonStorageFailed, "temporary directory"))
	w.Expect(w.fetchError(w.remote)).To(MatchError(err.Error()))
}
