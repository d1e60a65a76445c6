/* global SwaggerUIBundle */

const page = document.querySelector("#swagger-ui");
const addresses = new WeakMap();

// Swagger UI's player fetches the address again, without the token. Give it the audio that has already arrived.
const playWhatArrived = {
  wrapComponents: {
    responseBody: (Original, { React }) => (props) => {
      const { content, contentType } = props;
      if (!(content instanceof Blob && /^audio\//.test(contentType))) return React.createElement(Original, props);
      if (!addresses.has(content)) addresses.set(content, URL.createObjectURL(content));
      return React.createElement("audio", { controls: true, src: addresses.get(content) });
    },
  },
};

function keepToken(response) {
  if (response.ok && response.body?.token) ui.preauthorizeApiKey("bearer", response.body.token);
  return response;
}

const ui = SwaggerUIBundle({
  url: page.dataset.schema,
  domNode: page,
  plugins: [playWhatArrived],
  responseInterceptor: keepToken,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
});
