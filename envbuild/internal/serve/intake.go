package serve

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

const (
	seedDirectory   = "/data" // where AgentEnv copies a task's seed
	downloadTimeout = 30 * time.Second
)

// intake fetches the file parts of data/add. Its errors never repeat the address or the content.
type intake struct {
	directories []string // the only ones whose files may be read; nil for any
	client      *http.Client
	timeout     time.Duration
}

// newIntake confines files and downloads when the server is exposed, since an agent can reach the data plane.
func newIntake(exposed bool, directories []string, allowPrivate bool) (*intake, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	in := &intake{timeout: downloadTimeout, client: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return errors.New("redirects are not followed") },
	}}
	if !exposed {
		return in, nil
	}
	for _, directory := range append([]string{seedDirectory}, directories...) {
		absolute, err := filepath.Abs(directory)
		if err != nil || directory == "" {
			return nil, badOption("data_dirs", fmt.Sprintf("%q is not a directory path", directory),
				"Give the directory that holds the state files.")
		}
		in.directories = append(in.directories, absolute)
	}
	if !allowPrivate {
		// The check runs on the address about to be dialled, so no DNS answer gets around it. A proxy would.
		transport.Proxy, transport.DialContext = nil, (&net.Dialer{Control: requirePublicAddress}).DialContext
	}
	return in, nil
}

var errDocumentTooLarge = badParams("the document is larger than " + textfile.Size(limits.State))

func (in *intake) read(ctx context.Context, file *jsontree.Value) ([]byte, *rpcError) {
	if mimeType := file.Get("mimeType"); !mimeType.IsNil() {
		if mediaType, _, _ := mime.ParseMediaType(mimeType.Text()); mediaType != "application/json" {
			return nil, badParams("a file's mimeType must be application/json")
		}
	}
	inline, uri := file.Get("bytes"), file.Get("uri")
	if inline.Kind() == jsontree.String && uri.IsNil() {
		content, err := base64.StdEncoding.DecodeString(inline.Text())
		if err != nil {
			return nil, badParams("a file's bytes must be base64")
		}
		return content, nil
	} else if uri.Kind() != jsontree.String || !inline.IsNil() {
		return nil, badParams("a file carries either bytes or a uri")
	}
	switch address, err := url.Parse(uri.Text()); {
	case err == nil && address.Scheme == "https" && address.Hostname() != "":
		return in.download(ctx, address)
	case err == nil && address.Scheme == "file":
		if path, local := localPath(address); local {
			return in.readFile(path)
		}
		return nil, badParams("a file uri must name an absolute path on this machine, with no host but localhost")
	}
	return nil, badParams("a file's uri must be a file:// or https:// URL")
}

// localPath refuses every spelling that an operating system could take for a network share.
func localPath(address *url.URL) (string, bool) {
	path := address.Path
	if address.User != nil || address.Host != "" && !strings.EqualFold(address.Host, "localhost") ||
		!strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/??") ||
		strings.ContainsAny(path, "\\\x00") {
		return "", false
	}
	if filepath.VolumeName(path[1:]) != "" { // file:///C:/…
		path = path[1:]
	}
	return filepath.Clean(filepath.FromSlash(path)), true
}

var errOutsideDirectories = errors.New("outside the allowed directories")

// open does not block on a pipe, and follows no link out of an allowed directory.
func (in *intake) open(path string) (*os.File, error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	if in.directories == nil {
		return os.OpenFile(path, flags, 0)
	}
	for _, directory := range in.directories {
		if relative, err := filepath.Rel(directory, path); err == nil && filepath.IsLocal(relative) {
			root, err := os.OpenRoot(directory)
			if err != nil {
				return nil, err
			}
			file, err := root.OpenFile(relative, flags, 0)
			_ = root.Close()
			return file, err
		}
	}
	return nil, errOutsideDirectories
}

func (in *intake) readFile(path string) ([]byte, *rpcError) {
	unreadable := func(reason string) *rpcError {
		return badParams("the file cannot be read (" + reason + ")").because(reason)
	}
	file, err := in.open(path)
	switch {
	case errors.Is(err, errOutsideDirectories):
		return nil, badParams("this server reads files only under " + seedDirectory + " and each --data-dir").
			because("not-allowed")
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, unreadable("not-found")
	case errors.Is(err, fs.ErrPermission):
		return nil, unreadable("permission")
	case err != nil:
		return nil, unreadable("read-failed")
	}
	defer func() { _ = file.Close() }()
	before, err := file.Stat()
	switch {
	case err != nil:
		return nil, unreadable("read-failed")
	case !before.Mode().IsRegular():
		return nil, unreadable("not-regular-file")
	case before.Size() > limits.State:
		return nil, errDocumentTooLarge
	}
	content, err := io.ReadAll(io.LimitReader(file, before.Size()+1))
	after, statErr := file.Stat()
	switch {
	case err != nil || statErr != nil:
		return nil, unreadable("read-failed")
	case int64(len(content)) != before.Size() || !after.ModTime().Equal(before.ModTime()):
		return nil, unreadable("changed")
	}
	return content, nil
}

var errHTTPStatus = errors.New("the status is not 2xx")

func (in *intake) download(caller context.Context, address *url.URL) ([]byte, *rpcError) {
	ctx, cancel := context.WithTimeout(caller, in.timeout)
	defer cancel()
	content, err := in.fetch(ctx, address)
	reason := "network"
	switch {
	case len(content) > limits.State:
		return nil, errDocumentTooLarge
	case err == nil && ctx.Err() == nil:
		return content, nil
	case errors.Is(err, errPrivateAddress):
		return nil,
			badParams(
				"this server downloads only from public addresses, unless started with --allow-private-downloads").
				because("not-allowed")
	case caller.Err() != nil:
		return nil, errCancelled
	case ctx.Err() != nil:
		reason = "timeout"
	case errors.Is(err, errHTTPStatus):
		reason = "http-status"
	}
	return nil, (&rpcError{code: serverError, message: "the download failed (" + reason + ")"}).because(reason)
}

func (in *intake) fetch(ctx context.Context, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := in.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return nil, errHTTPStatus
	}
	return io.ReadAll(io.LimitReader(response.Body, limits.State+1))
}

var errPrivateAddress = errors.New("the address is not public")

// notPublic holds the ranges that netip calls global although they lead inside a network, or wrap an address that may.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2001::/32"),
	netip.MustParsePrefix("2002::/16"), netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// requirePublicAddress is a [net.Dialer.Control].
func requirePublicAddress(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	ip := target.Addr().Unmap().WithZone("")
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if err != nil || !ip.IsGlobalUnicast() || ip.IsPrivate() ||
		slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return errPrivateAddress
	}
	return nil
}
