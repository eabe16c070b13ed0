"""Apart from the other clients, so that a test of it needs none of them."""

from google import genai


def gemini_client(url):
    return genai.Client(api_key="test-key", http_options={"base_url": url})
