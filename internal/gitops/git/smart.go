package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"syncset.dev/syncset/internal/core/problem"
)

// By default go-git hides multi_ack, on which some servers insist. It reads the answers to one round of haves well.
func init() { transport.UnsupportedCapabilities = nil }

// smart is a session with a server. Only the one of go-git's sessions that fits the service is set.
type smart struct {
	*link
	transport.Session
	fetcher transport.UploadPackSession
	pusher  transport.ReceivePackSession
	offered *capability.List
}

func newSmart(l *link, address *url.URL, service string) (*smart, error) {
	client := githttp.NewClient(&http.Client{Transport: l, CheckRedirect: checkRedirect})
	endpoint := &transport.Endpoint{Protocol: address.Scheme, Host: address.Host, Path: strings.TrimRight(address.EscapedPath(), "/")}
	s := &smart{link: l, offered: capability.NewList()}
	var err error
	if service == transport.UploadPackServiceName {
		s.fetcher, err = client.NewUploadPackSession(endpoint, nil)
		s.Session = s.fetcher
	} else {
		s.pusher, err = client.NewReceivePackSession(endpoint, nil)
		s.Session = s.pusher
	}
	return s, err
}

func (s *smart) branches(ctx context.Context) (map[string]Hash, error) {
	branches := map[string]Hash{}
	refs, err := s.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return branches, nil
	}
	if line, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return nil, turnedAway(line.Text)
	}
	if _, ok := errors.AsType[*packp.ErrUnexpectedData](err); ok {
		err = problem.New(ReasonRemoteFailed, "the list of branches is cut short or not in git's SHA-1 format").WithHint("check the server and the repository's object format")
	}
	if err != nil {
		return nil, s.cause(err)
	}
	s.offered = refs.Capabilities
	for name, tip := range refs.References {
		if branch, ok := strings.CutPrefix(name, branchPrefix); ok {
			branches[branch] = tip
		}
	}
	return branches, nil
}

// accept returns those of the capabilities that the server offers.
func (s *smart) accept(capabilities ...capability.Capability) *capability.List {
	list := capability.NewList()
	for _, c := range capabilities {
		if s.offered.Supports(c) {
			_ = list.Set(c) // fails only for those that take a value
		}
	}
	return list
}

func (s *smart) download(ctx context.Context, q query, pack io.Writer) ([]Hash, error) {
	request := packp.NewUploadPackRequest()
	request.Wants, request.Haves, request.Shallows = q.wants, q.haves, q.shallows
	request.Capabilities = s.accept(capability.MultiACKDetailed, capability.Sideband64k, capability.OFSDelta, capability.NoProgress, capability.Shallow)
	if s.offered.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(q.depth)
	}
	response, err := s.fetcher.UploadPack(ctx, request)
	if err != nil {
		return nil, s.cause(err)
	}
	var data io.Reader = response
	if s.offered.Supports(capability.Sideband64k) {
		data = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	_, err = io.Copy(pack, data)
	return response.Shallows, s.cause(err)
}

func (s *smart) upload(ctx context.Context, u update, objects *parcel) error {
	if !s.offered.Supports(capability.ReportStatus) {
		return problem.New(ReasonRemoteFailed, "the server would not tell whether a push succeeded").WithHint("use one that offers report-status")
	}
	if u.next.IsZero() && !s.offered.Supports(capability.DeleteRefs) {
		return refused(u.branch, "it deletes no branches")
	}
	var remarks transcript
	request := packp.NewReferenceUpdateRequest()
	request.Capabilities = s.accept(capability.ReportStatus, capability.Sideband64k, capability.Quiet)
	request.Commands = []*packp.Command{{Name: plumbing.NewBranchReferenceName(u.branch), Old: u.old, New: u.next}}
	request.Progress = &remarks
	if !u.next.IsZero() {
		var pack bytes.Buffer
		if err := objects.writePack(ctx, &pack); err != nil {
			return err
		}
		request.Packfile = io.NopCloser(&pack)
	}
	report, err := s.pusher.ReceivePack(ctx, request)
	if report == nil && err != nil {
		return s.cause(err)
	}
	// To hang up now could interrupt the server's hooks.
	_, _ = io.Copy(io.Discard, s.link)
	switch {
	case report != nil && report.UnpackStatus != "ok":
		return refused(u.branch, report.UnpackStatus+"\n"+remarks.String())
	case report == nil || len(report.CommandStatuses) != 1:
		return problem.New(ReasonRemoteFailed, "the server did not tell whether the push succeeded").WithHint("check its log")
	case err != nil:
		return refused(u.branch, report.CommandStatuses[0].Status+"\n"+remarks.String())
	}
	return nil
}
