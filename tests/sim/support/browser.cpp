#include "tests/sim/support/browser.hpp"

#include <unistd.h>

#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::string percent_decoded(const std::string& text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_coded = text[i] == '%';
    plain += is_coded ? static_cast<char>(std::stoi(text.substr(i + 1, 2), nullptr, 16)) : text[i];
    if (is_coded) i += 2;
  }
  return plain;
}

// No name resolves, so the page is offline whatever the machine is.
std::string dump_of(const std::string& file) {
  CommandLine words{"chromium",
                    "--headless",
                    "--disable-gpu",
                    "--disable-quic",
                    "--no-first-run",
                    "--disable-sync",
                    "--disable-background-networking",
                    "--disable-component-update",
                    "--user-data-dir=profile",
                    "--host-resolver-rules=MAP * ~NOTFOUND",
                    "--window-size=1300,900",
                    "--dump-dom"};
  if (geteuid() == 0) words.emplace_back("--no-sandbox");
  words.push_back("file://" + file);
  const Outcome browser = run_in_scratch(words);
  INFO(browser.err);
  REQUIRE(browser.status == 0);
  return browser.out;
}

}  // namespace

bool has_browser() {
  if (run_in_scratch({"sh", "-c", "command -v chromium"}).status == 0) return true;
  WARN("skipped: there is no chromium");
  SUCCEED();
  return false;
}

nlohmann::json browse(const std::string& page) {
  std::string text = read_whole(scratch_folder() / page);
  REQUIRE(text.find("Released under the MIT License") != std::string::npos);
  text.insert(text.find("</head>"),
              "<script>{" + read_whole(source_path("tests/sim/report/probe.js")) + "}</script>");
  const std::string dump = dump_of(write_scratch("probed.html", text));
  const std::size_t start = dump.find("FOUND ") + 6;
  INFO("the probe failed if this does not parse: " << dump.substr(0, 200));
  nlohmann::json found =
      nlohmann::json::parse(percent_decoded(dump.substr(start, dump.rfind(" END") - start)));

  CHECK(found["errors"] == nlohmann::json::array());
  CHECK(found["slips"] == nlohmann::json::array());
  CHECK(found["foreign"] == 0);
  CHECK(found["fetched"] == 0);
  for (const auto& [name, section] : found["sections"].items()) {
    INFO(name);
    CHECK(section["drawn"] == section["charts"]);
  }
  return found;
}

}  // namespace millrace::test
