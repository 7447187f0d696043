package lab

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Webhook is an admission webhook on loopback.
type Webhook struct {
	// URL and CA go into a webhook configuration.
	URL string
	CA  []byte

	server *httptest.Server
}

// NewWebhook serves admit, which may change the object that is being written, or refuse it with an
// error. A refusal is repeated as a warning, since clients log those.
func NewWebhook(admit func(*unstructured.Unstructured) error) *Webhook {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
			http.Error(w, "this is not an AdmissionReview", http.StatusBadRequest)
			return
		}
		response := answer(review.Request.Object.Raw, admit)
		if err := response.Complete(admission.Request{AdmissionRequest: *review.Request}); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		review.Request, review.Response = nil, &response.AdmissionResponse
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // fails only if the API server has gone
	}))
	return &Webhook{URL: server.URL, CA: caOf(server), server: server}
}

func answer(before []byte, admit func(*unstructured.Unstructured) error) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := obj.UnmarshalJSON(before); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err := admit(obj); err != nil {
		return admission.Denied(err.Error()).WithWarnings(err.Error())
	}
	after, err := obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(before, after)
}

// Close ends the webhook.
func (w *Webhook) Close() { w.server.Close() }
