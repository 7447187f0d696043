package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// maxListing bounds what a server may say other than a pack.
const maxListing = 64 << 20

// channel carries git's protocol to one service of a server. Its readers last until close.
type channel interface {
	// greeting is what the server says first.
	greeting(ctx context.Context) (io.Reader, error)
	exchange(ctx context.Context, request *io.SectionReader) (io.Reader, error)
	close()
}

// smart is a session in version 0 of git's protocol, which every server speaks.
type smart struct {
	channel
	scratch string
	offered *capability.List
}

func (s *smart) branches(ctx context.Context) (map[string]Hash, error) {
	greeting, err := s.greeting(ctx)
	if err != nil {
		return nil, err
	}
	refs := packp.NewAdvRefs()
	if err := refs.Decode(io.LimitReader(greeting, maxListing)); err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		if line, ok := errors.AsType[*pktline.ErrorLine](err); ok {
			return nil, turnedAway(line.Text)
		}
		if _, ok := errors.AsType[*packp.ErrUnexpectedData](err); ok {
			return nil, failf(ReasonRemoteFailed, "the list of branches is cut short or not in git's SHA-1 format; check the server and the repository's object format")
		}
		return nil, err
	}
	s.offered = refs.Capabilities
	branches := map[string]Hash{}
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

// demux separates the data in a response from the server's remarks.
func (s *smart) demux(response io.Reader, remarks io.Writer) io.Reader {
	if !s.offered.Supports(capability.Sideband64k) {
		return response
	}
	data := sideband.NewDemuxer(sideband.Sideband64k, response)
	data.Progress = remarks
	return data
}

func (s *smart) download(ctx context.Context, wants, haves []Hash, pack io.Writer) error {
	request := packp.NewUploadRequest()
	request.Wants = wants
	request.Capabilities = s.accept(capability.MultiACKDetailed, capability.Sideband64k, capability.OFSDelta, capability.NoProgress)
	var body bytes.Buffer
	if err := errors.Join(
		request.Encode(&body),
		(&packp.UploadHaves{Haves: haves}).Encode(&body, false),
		pktline.NewEncoder(&body).EncodeString("done\n"),
	); err != nil {
		return err
	}
	answer, err := s.exchange(ctx, io.NewSectionReader(bytes.NewReader(body.Bytes()), 0, int64(body.Len())))
	if err != nil {
		return err
	}
	response := bufio.NewReader(answer)
	if err := skipAcknowledgements(response); err != nil {
		return err
	}
	_, err = io.Copy(pack, s.demux(response, io.Discard))
	return err
}

// skipAcknowledgements reads up to the pack. All haves went in one round, so the answers change nothing.
func skipAcknowledgements(response *bufio.Reader) error {
	lines := pktline.NewScanner(response)
	for {
		ahead, err := response.Peek(len("0008NAK"))
		if err != nil {
			return err
		}
		if word := string(ahead[4:]); word != "ACK" && word != "NAK" && word != "ERR" {
			return nil
		}
		if !lines.Scan() {
			if err := lines.Err(); err != nil {
				return err
			}
			return io.ErrUnexpectedEOF
		}
	}
}

func (s *smart) upload(ctx context.Context, u update, objects *parcel) error {
	if !s.offered.Supports(capability.ReportStatus) {
		return failf(ReasonRemoteFailed, "the server would not tell whether a push succeeded; use one that offers report-status")
	}
	if u.next.IsZero() && !s.offered.Supports(capability.DeleteRefs) {
		return refused(u.branch, "it deletes no branches")
	}
	// A file holds the request because some HTTP servers insist on knowing its length.
	body, err := newSpool(s.scratch)
	if err != nil {
		return err
	}
	defer body.discard()
	request := packp.NewReferenceUpdateRequest()
	request.Capabilities = s.accept(capability.ReportStatus, capability.Sideband64k, capability.Quiet)
	request.Commands = []*packp.Command{{Name: plumbing.NewBranchReferenceName(u.branch), Old: u.old, New: u.next}}
	if err := request.Encode(body); err != nil {
		return err
	}
	if !u.next.IsZero() {
		if err := objects.writePack(ctx, body, !s.offered.Supports("no-thin")); err != nil {
			return err
		}
	}

	response, err := s.exchange(ctx, body.reader())
	if err != nil {
		return err
	}
	var remarks transcript
	data := s.demux(io.LimitReader(response, maxListing), &remarks)
	report := packp.NewReportStatus()
	if err := report.Decode(data); err != nil {
		return err
	}
	// To hang up now could interrupt the server's hooks.
	_, _ = io.Copy(io.Discard, data)
	switch {
	case report.UnpackStatus != "ok":
		return refused(u.branch, report.UnpackStatus+"\n"+remarks.String())
	case len(report.CommandStatuses) != 1:
		return failf(ReasonRemoteFailed, "the server did not tell whether the push succeeded; check its log")
	case report.Error() != nil:
		return refused(u.branch, report.CommandStatuses[0].Status+"\n"+remarks.String())
	}
	return nil
}
