"""What the journeys in Chromium share."""


def open_page(browser, site, faults, **options):
    """A new browser profile. Script errors, blocked content and requests to other sites go into `faults`."""
    page = browser.new_context(**options).new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: site.url in request.url or faults.append(request.url))
    return page


def click(page, name, role="button", within=None):
    (page.get_by_role("navigation", name=within) if within else page).get_by_role(role, name=name, exact=True).click()
